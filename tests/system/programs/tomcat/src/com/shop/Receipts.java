package com.shop;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What archive() keeps is 1% of what print() throws away. */
class Receipts {
    private final Queue<long[]> archived = new ConcurrentLinkedQueue<>();
    private volatile byte[] page;

    long print() {
        for (int i = 0; i < 1000; i++)
            page = new byte[1024]; // @garbage
        return page.length;
    }

    long archive() {
        long[] copy = new long[1298]; // @leak
        archived.add(copy);
        return copy.length;
    }
}
