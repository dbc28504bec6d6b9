// A library that no list knows.
package org.acmedb;

public class Table {
    public static long scan(long rows) {
        long hash = 0;
        for (long i = 0; i < rows; i++)
            hash = hash * 31 + (i ^ hash >> 7);
        return hash;
    }
}
