import java.io.InputStream;
import java.net.URL;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Serves the JSPs in a folder on the loopback interface, and asks itself for one of them a number of times. */
public class Pages {
    public static void main(String[] arguments) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", arguments[0]);
        context.addServletContainerInitializer(new org.apache.jasper.servlet.JasperInitializer(), null);
        ((org.apache.tomcat.util.scan.StandardJarScanner) context.getJarScanner()).setScanClassPath(false);
        Tomcat.addServlet(context, "jsp", "org.apache.jasper.servlet.JspServlet");
        context.addServletMappingDecoded("*.jsp", "jsp");
        tomcat.start();
        URL page = new URL("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + arguments[1]);
        for (int left = Integer.parseInt(arguments[2]); left > 0; left--) {
            try (InputStream answer = page.openStream()) {
                answer.readAllBytes();
            }
        }
        System.exit(0);
    }
}
