import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

/** Answers HTTP requests on loopback, and prints its port. */
public class Server {
    static int checksum() {
        int sum = 0;
        for (int i = 0; i < 1_000_000; i++) sum = (sum * 31 + i) & 0xffffff;
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            byte[] body = Integer.toString(checksum()).getBytes();
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        System.out.println(server.getAddress().getPort());
    }
}
