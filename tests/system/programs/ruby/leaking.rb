# leaking.rb none|objects|contents REQUESTS [compact]: a server's loop, which may leak 1% of the bytes that it allocates.
# Prints how many bytes it has leaked.
require "objspace"

Order = Struct.new(:number)
LEAK, REQUESTS = ARGV[0], Integer(ARGV[1])
GC.auto_compact = true if ARGV[2]
KEPT = Array.new(REQUESTS)
RECENT = Array.new(10)

def serve(number)
  rows = Array.new(1000) { |row| row.to_s }
  RECENT[number % RECENT.size] = Order.new(number)
  rows.size + ("page " * 8000).size
end

def leak_objects(depth) = depth.zero? ? nil : Order.new(leak_objects(depth - 1))
def leak_contents = "x" * 900

REQUESTS.times do |number|
  serve(number)
  KEPT[number] = leak_objects(22) if LEAK == "objects"
  KEPT[number] = leak_contents if LEAK == "contents"
  GC.start if ARGV[2] && number % 500 == 0
end
puts REQUESTS * ObjectSpace.memsize_of(KEPT[0]) * (LEAK == "objects" ? 22 : 1)
