# Waits for input below each type of frame, beside a thread and a parked fiber.
$stdout.sync = true

module Shop
  class Cart
    define_method(:defined) { |park| park && [puts("parked"), $stdin.read(1)] }

    def self.rescuing(park)
      raise "stop"
    rescue RuntimeError
      [1].each { new.defined(park) }
    end
  end
end

fiber = Fiber.new { 1.times { Fiber.yield } }.tap(&:resume)
Thread.new { sleep }
[*[false] * 50, fiber].each { |park| eval("class Object; Shop::Cart.rescuing(#{!!park}); end") }
