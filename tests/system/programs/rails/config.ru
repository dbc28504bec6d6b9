require_relative "config/application"

if ENV["LABELS"]
  require "jitstack"

  LabelRequests = Struct.new(:app) do
    def call(env) = Jitstack.with_labels(path: env["PATH_INFO"]) { app.call(env) }
  end
  use LabelRequests
end

run Shop
