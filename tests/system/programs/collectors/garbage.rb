# Prints the milliseconds of CPU time that its collections took.
kept = Array.new(300_000) { |i| "k#{i}" }
50.times { Array.new(50_000) { |i| { id: i, name: "x#{i}", first: kept[0] } } }
puts GC.stat(:time)
