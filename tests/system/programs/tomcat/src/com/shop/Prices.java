package com.shop;

class Prices {
    private static volatile long modulus = 1000003;

    static long discount(long price) {
        long m = modulus;
        for (int i = 0; i < 100000; i++) price = ((price * 31 + i) % m * 17 + 3) % m; // @slow
        return price;
    }
}
