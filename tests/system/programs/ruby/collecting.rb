# Makes garbage and prints the collector's time in nanoseconds. With an argument, another thread compresses meanwhile,
# which it does without the GVL.
require "zlib"

kept = Array.new(200_000) { |number| "kept #{number}" }
zeros = "\0" * (32 << 20)
Thread.new { loop { Zlib::Deflate.deflate(zeros) } } if ARGV[0]
deadline = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + (ARGV[0] ? 1 : 4)
while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < deadline
  Array.new(50_000) { |number| { id: number, text: "x#{number}" } }
end
puts GC.total_time
$stdout.flush
exit!(kept.any?)
