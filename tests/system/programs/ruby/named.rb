# Each method runs under one name of its thread's. With an argument, it then waits for its input to end.
def spin
  deadline = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + 0.1
  1000.times { nil } while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < deadline
end

def untitled = spin
def titled = spin
def first_name = spin
def second_name = spin

untitled
$0 = "shop: cluster worker 3 [checkout]"
titled
done = Queue.new
Thread.new do
  Thread.current.name = "orders of the northern region 1"
  first_name
  Thread.current.name = "orders of the northern region 2"
  second_name
  done << true
  sleep
end
done.pop
puts "ready"
$stdout.flush
$stdin.read if ARGV[0]
