package com.shop;

class Stock {
    private final Object shelf = new Object();
    private long reserved;

    long reserve() throws InterruptedException {
        synchronized (shelf) { // @monitor
            Thread.sleep(20); // @monitor-holder
            return ++reserved;
        }
    }
}
