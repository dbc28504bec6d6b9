# Spins at the end of many kinds of call path, and prints for each what Ruby itself says that the path is.
require "json"

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)

def spin(turns)
  turns -= 1 while turns > 0
end

def probe(kind)
  path = caller_locations(1).map { |place| [place.label, place.absolute_path || place.path, place.lineno] }
  start = now
  cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
  spin(100_000) while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < cpu + 0.08
  $stdout.write(JSON.generate({ kind:, pid: Process.pid, start:, end: now, path: }) + "\n")
  $stdout.flush
end

module Shop
  class Cart
    def self.build = new.total

    def total
      [1].each do |_|
        { a: 1 }.each_pair { probe("blocks") }
      end
    end

    define_method(:made) { probe("define_method") }

    def method_missing(name) = probe(name.to_s)

    def respond_to_missing?(*) = true

    def failing
      Integer("none")
    rescue ArgumentError
      probe("rescue")
    end

    def descend(depth)
      depth.zero? ? probe("recursion") : descend(depth - 1)
    end

    def through_c(depth)
      depth.zero? ? probe("through C") : [1].map { through_c(depth - 1) }
    end
  end
end

cart = Shop::Cart.new
Shop::Cart.build
cart.made
cart.method_missing_here
cart.failing
cart.descend(3000)
cart.through_c(8)
eval("\ndef evaluated = probe('eval')\n\nevaluated", binding, "/virtual/evaluated.rb", 10)
Thread.new { probe("thread") }.join
Fiber.new { probe("fiber") }.resume
Enumerator.new { |out| out << probe("enumerator") }.next
Process.wait(fork { probe("fork") })
