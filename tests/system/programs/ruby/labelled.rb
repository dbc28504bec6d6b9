# The name of each method says what labels it must run with.
require "jitstack"

def spin
  deadline = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + 0.002
  100.times { [deadline] } while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < deadline
end

def none = spin
def outer = spin
def nested = spin
def in_fiber = spin
def in_child = 30.times { spin }
def waiting = sleep(0.1)

fiber = Fiber.new { Jitstack.with_labels("job" => :mail) { loop { Fiber.yield(in_fiber) } } }
60.times do
  Jitstack.with_labels(route: "/café", tenant: 7) do
    outer
    fiber.resume
    Jitstack.with_labels(tenant: 8, empty: nil) { nested; raise } rescue nil
    outer
  end
  none
end
Jitstack.with_labels(job: "forking") { Process.wait(fork { in_child }) }
print Jitstack.with_labels(job: "waiting") { waiting && "done" }
