# Keeps Ruby's VM as unsettled as it can be: threads, fibers, forks, new code, and a compacting collector.
GC.auto_compact = true
deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + Float(ARGV[0])
going = -> { Process.clock_gettime(Process::CLOCK_MONOTONIC) < deadline }

def litter(round)
  maker = Class.new { class_eval("def make(n) = Array.new(n) { |i| \"#{round}-\#{i}\".to_sym.to_s }") }.new
  Fiber.new { 40.times.map { maker.make(50) } }.resume.sample
end

workers = Array.new(3) do
  Thread.new do
    kept = []
    kept[rand(200)] = litter(rand(1000)) while going.call
  end
end
while going.call
  GC.start
  Thread.new { litter(0) }.join
  abort "a forked child failed: #{$?}" unless Process.wait2(fork { litter(1) && GC.compact && exit!(0) })[1].success?
  abort "a command failed: #{$?}" unless system("true")
end
workers.each(&:join)
puts "done"
