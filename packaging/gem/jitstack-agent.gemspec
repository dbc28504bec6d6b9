Gem::Specification.new do |gem|
  gem.name = "jitstack-agent"
  gem.version = "@VERSION@"
  gem.summary = "Records Ruby's stacks and YJIT's code for jitstack and Linux perf: ruby -rjitagent app.rb"
  gem.authors = ["The jitstack authors"]
  gem.license = "Apache-2.0"
  gem.platform = "x86_64-linux"
  gem.required_ruby_version = ">= 3.1"
  gem.files = ["LICENSE", "lib/jitagent.so", "lib/jitstack.rb"]
end
