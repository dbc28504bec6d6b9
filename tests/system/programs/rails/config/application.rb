# A small Rails service with planted faults. A comment "planted: NAME" marks the line of each.
require "rails"
require "active_record"
require "action_controller/railtie"
require "action_view/railtie"

class Shop < Rails::Application
  config.root = File.expand_path("..", __dir__)
  config.eager_load = config.cache_classes = true
  config.autoloader = :zeitwerk
  config.logger = Logger.new(nil)
  config.log_level = :fatal
  config.secret_key_base = "for tests only"
end

Shop.initialize!
Shop.routes.draw do
  %w[index slow slower query contended garbage leak].each { |action| get action, controller: "orders" }
  root "orders#index"
end

ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: File.expand_path("shop.sqlite3"), pool: 16)
ActiveRecord::Base.connection.create_table(:orders, force: true) do |table|
  table.string :customer
  table.integer :cents
end
Order.insert_all((1..50).map { |number| { customer: "customer #{number}", cents: number * 199 } })
ActiveRecord::Base.connection_pool.disconnect!
