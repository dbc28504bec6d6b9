# Compiles, runs and drops numbered methods until it gets a line, and then runs a method that it compiled at its start.
def make(name)
  Class.new { class_eval("def #{name}(count, h = 1)\n h = (h * 31 + count) % 1000003 while (count -= 1) > 0; h end", "#{name}.rb") }.new
end

def cpu_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

VETERAN = make("veteran")
100.times { VETERAN.veteran(10_000) }
(0..).each do |number|
  Thread.new do
    Thread.current.name = "worker #{number}"
    made = make("made_#{number}")
    40.times { made.send("made_#{number}", 1000) }
  end.join
  Process.wait(fork { VETERAN.veteran(10_000) }) if (number % 200).zero?
  break if IO.select([$stdin], nil, nil, 0.005)
end
finish = cpu_time + 0.3
VETERAN.veteran(10_000) while cpu_time < finish
