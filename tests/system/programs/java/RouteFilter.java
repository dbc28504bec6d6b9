// A servlet filter that labels each request, and a servlet whose route /checkout has three times the work of /search.
import jakarta.servlet.*;
import jakarta.servlet.http.*;
import java.io.IOException;
import jitstack.Labels;

public class RouteFilter extends HttpFilter {
    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        try (Labels scope = Labels.of("route", request.getServletPath())) {
            chain.doFilter(request, response);
        }
    }

    public static class Work extends HttpServlet {
        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            for (int i = 0; i < 10; i++)
                if (request.getServletPath().equals("/search")) Routes.search(); else Routes.checkout();
            response.getWriter().print(0);
        }
    }
}
