// The user's code, which spends its time in a third party's.
package com.shop;

public class App {
    static long sink;

    public static void main(String[] arguments) {
        for (int i = 0; i < 500; i++)
            sink += org.acmedb.Table.scan(200000);
    }
}
