# frozen_string_literal: true

# Labels for jitstack's samples. This is plain Ruby, and works the same whether or not anything records.
module Jitstack
  # Runs the block, and returns its value. Samples inside it have these labels, besides those of enclosing calls.
  #
  #   Jitstack.with_labels(route: "orders#index") { render_orders }
  def self.with_labels(labels, &block)
    hold_labels(labels.flatten.map!(&:to_s), &block)
  end

  # The hook knows this method by its name, and reads its one local variable from the stack of each sample.
  def self.hold_labels(_keys_and_values)
    yield
  end
  private_class_method :hold_labels
end
