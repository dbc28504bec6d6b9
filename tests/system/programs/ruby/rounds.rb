# For each line of input, compiles and drops that many classes, and prints a checksum.
$stdout.sync = true
version = 0
while (line = $stdin.gets)
  sum = 0
  Integer(line).times do
    version += 1
    work = Class.new { class_eval(<<~RUBY, "v#{version}.rb") }.new
      def a(x) = (x * 31 + 7) & 0xffff
      def b(x) = a(x) + a(x + 1)
      def run(x) = b(x) & 0xffff
    RUBY
    1000.times { |i| sum = work.run(sum + i) }
  end
  GC.start
  puts sum
end
