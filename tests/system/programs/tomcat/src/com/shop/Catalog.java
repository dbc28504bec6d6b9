package com.shop;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.tomcat.jdbc.pool.DataSource;

class Catalog {
    private final DataSource searches = pool(16), exports = pool(1);

    Catalog() throws SQLException {
        try (Connection connection = searches.getConnection(); Statement statement = connection.createStatement()) {
            statement.execute("create table item as select x id, 'item ' || x name, mod(x, 97) price from system_range(1, 500)");
        }
    }

    private static DataSource pool(int size) {
        DataSource pool = new DataSource();
        pool.setDriverClassName("org.h2.Driver");
        pool.setUrl("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1");
        pool.setInitialSize(1);
        pool.setMinIdle(1);
        pool.setMaxIdle(size);
        pool.setMaxActive(size);
        return pool;
    }

    long search() throws SQLException {
        try (Connection connection = searches.getConnection();
             PreparedStatement query = connection.prepareStatement("select sum(price) from item where name like ?")) {
            query.setString(1, "%" + ThreadLocalRandom.current().nextInt(100) + "%");
            try (ResultSet rows = query.executeQuery()) { // @query
                rows.next();
                return rows.getLong(1);
            }
        }
    }

    long export() throws SQLException, InterruptedException {
        try (Connection connection = exports.getConnection()) { // @pool
            Thread.sleep(20); // @pool-holder
            return connection.getTransactionIsolation();
        }
    }
}
