// A web application with a planted fault behind each route. A comment "@tag" marks the line that a profile should name.
package com.shop;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;

public class ShopServlet extends HttpServlet {
    private final Stock stock = new Stock();
    private final Receipts receipts = new Receipts();
    private Catalog catalog;

    @Override
    public void init() throws ServletException {
        try {
            catalog = new Catalog();
        } catch (SQLException failure) {
            throw new ServletException(failure);
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException {
        try {
            response.getWriter().print(answer(request.getPathInfo()));
        } catch (SQLException | InterruptedException failure) {
            throw new ServletException(failure);
        }
    }

    private long answer(String route) throws SQLException, InterruptedException {
        switch (route) {
        case "/search":
            return catalog.search();
        case "/slow":
            return Prices.discount(catalog.search());
        case "/monitor":
            return stock.reserve();
        case "/pool":
            return catalog.export();
        case "/garbage":
            return receipts.print();
        case "/leak":
            return receipts.print() + receipts.archive();
        case "/pid":
            return ProcessHandle.current().pid();
        case "/collector-milliseconds":
            return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(each -> each.getCollectionTime()).sum();
        default:
            throw new IllegalArgumentException(route);
        }
    }
}
