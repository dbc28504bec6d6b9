# Warms up, prints its own stack trace, and then crashes (1) or hangs (2) in C. It has an idle thread and a parked fiber.
require ARGV[0]

def trace
  caller_locations(0).map { |place| "#{place.base_label} #{place.lineno}," }.join
end

def save(how)
  act(how, trace)
end

def check(how)
  save(how)
end

def order(how, count)
  check(how)
  count + 1
end

def serve(how, depth)
  depth > 0 ? serve(how, depth - 1) : order(how, depth)
end

def idle
  sleep
end

def park
  Fiber.yield
end

def main
  idler = Thread.new { idle }
  parked = Fiber.new { park }
  parked.resume
  Thread.pass until idler.stop?
  5000.times { |i| order(0, i) }
  raise "once"
rescue RuntimeError
  [2].each_entry { |depth| eval("serve(Integer(ARGV[1]), depth)") }
  order(0, 0)
end

main
