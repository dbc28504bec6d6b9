// Starts com.shop.App from a fat jar with nested jars, and gives its classes the code sources that Spring Boot 2 does.
package org.nest;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;
import java.util.zip.ZipInputStream;

public class Launcher extends SecureClassLoader {
    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String file = name.replace('.', '/') + ".class", part = "BOOT-INF/classes";
        try {
            InputStream stream = getResourceAsStream(part + "/" + file);
            if (stream == null) {
                part = "BOOT-INF/lib/acmedb.jar";
                ZipInputStream nested = new ZipInputStream(getResourceAsStream(part));
                while (!nested.getNextEntry().getName().equals(file)) continue;
                stream = nested;
            }
            byte[] bytes = stream.readAllBytes();
            URL jar = Launcher.class.getProtectionDomain().getCodeSource().getLocation();
            URL origin = new URL("jar:" + jar + "!/" + part + "!/");
            return defineClass(name, bytes, 0, bytes.length, new CodeSource(origin, (CodeSigner[]) null));
        } catch (IOException failure) {
            throw new ClassNotFoundException(name, failure);
        }
    }

    public static void main(String[] arguments) throws Exception {
        new Launcher().loadClass("com.shop.App").getMethod("main", String[].class).invoke(null, (Object) arguments);
    }
}
