# Usage: demanding.rb [LIBRARY]. Handles signals, forks and execs, and blocks, always after some work, and prints what
# happened. With a library, it loads that and then only works.
def work(seconds)
  finish = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + seconds
  1000.times {} while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < finish
end

$stdout.sync = true
if ARGV[0]
  require ARGV[0]
  work(0.2)
  exit 3
end

(%w[HUP USR2 TRAP URG WINCH IO PROF ALRM] + [*34..36, *62..64]).each do |name|
  count = 0
  earlier = trap(name) { count += 1 }
  work(0.01)
  Process.kill(name, $$)
  sleep 0.001 while count.zero?
  p [name, count, earlier]
  trap(name, "SYSTEM_DEFAULT")
  work(0.005)
end

system("ls /proc/$$/fd; exec grep ^Sig[BI] /proc/self/status")
p system("no-such-program"), `echo backticks`
p Process.wait2(fork { work(0.03); exit!(5) })[1].exitstatus
p Process.wait2(fork { work(0.02); exec("sh", "-c", "exit 6") })[1].exitstatus

reader, = IO.pipe
p 20.times.map { work(0.002); sleep(0.001); IO.select([reader], nil, nil, 0.001) }.uniq
p Thread.new { Fiber.new { work(0.02); :done }.resume }.value, Thread.list.size

begin
  exec("/nowhere")
rescue SystemCallError => error
  warn error.message
end
work(0.05)
exec("sh", "-c", "grep ^Sig[BIP] /proc/self/status; exit 3")
