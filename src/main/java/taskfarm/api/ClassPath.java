package taskfarm.api;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.CodeSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;
import taskfarm.os.Raw;

/** Where the caller's classes come from, for the calls' JVMs. */
final class ClassPath {
    private final Set<Path> entries = new LinkedHashSet<>();

    private ClassPath() {}

    /** The JVM's own class path, and that of any class loaders which a build tool has added. */
    static ClassPath of(@Nullable ClassLoader loader) {
        ClassPath path = new ClassPath();
        path.addLoader(loader);
        for (String entry : System.getProperty("java.class.path", "").split(":", -1)) {
            path.add(Path.of(entry));
        }
        for (Module module : ModuleLayer.boot().modules()) {
            ModuleLayer.boot()
                    .configuration()
                    .findModule(module.getName())
                    .flatMap(resolved -> resolved.reference().location())
                    .filter(location -> "file".equals(location.getScheme()))
                    .ifPresent(location -> path.add(Path.of(location)));
        }
        locationOf(TaskFarm.class).ifPresent(path::add);
        return path;
    }

    static Optional<Path> locationOf(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return source == null || source.getLocation() == null ? Optional.empty() : file(source.getLocation());
    }

    static void requireLoadable(Class<?> type) {
        if (locationOf(type).filter(path -> path.toString().endsWith(".java")).isPresent()) {
            throw new IllegalArgumentException("the function's class exists only in this JVM, which was started from a"
                    + " source file; compile it with javac, and run the class");
        }
    }

    /** The class path as raw text, for JVMs that see the same files. */
    String joined() {
        StringJoiner joined = new StringJoiner(":");
        entries.forEach(entry -> joined.add(Raw.of(entry)));
        return joined.toString();
    }

    /** Returns the class path of the copies, as seen from where the folder has the given name. */
    String copyInto(Path folder, String seenAs) throws IOException {
        Set<Path> all = new LinkedHashSet<>();
        for (Path entry : entries) {
            addWithManifest(entry, all);
        }
        Files.createDirectory(folder.resolve("classes"));
        StringJoiner joined = new StringJoiner(":");
        int number = 0;
        for (Path entry : all) {
            String name = "classes/" + ++number + (Files.isDirectory(entry) ? "" : ".jar");
            copy(entry, folder.resolve(name));
            joined.add(seenAs + "/" + name);
        }
        return joined.toString();
    }

    private void addLoader(@Nullable ClassLoader loader) {
        if (loader != null) {
            addLoader(loader.getParent());
        }
        if (loader instanceof URLClassLoader urls) {
            List.of(urls.getURLs()).forEach(url -> file(url).ifPresent(this::add));
        }
    }

    private void add(Path entry) {
        if (Files.exists(entry)) {
            entries.add(entry.toAbsolutePath());
        }
    }

    /**
     * Adds the entry and the jars that its manifest names, which a copy of it would no longer find. The calls need none
     * of those that {@code scheduler.jar} names.
     */
    private static void addWithManifest(Path entry, Set<Path> all) throws IOException {
        if (!Files.exists(entry) || !all.add(entry.toRealPath()) || Files.isDirectory(entry) || isProduct(entry)) {
            return;
        }
        try (JarFile jar = new JarFile(entry.toFile(), false)) {
            Manifest manifest = Objects.requireNonNullElseGet(jar.getManifest(), Manifest::new);
            String named = manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
            for (String name : named == null ? new String[0] : named.strip().split("\\s+", -1)) {
                URI location = entry.toRealPath().toUri().resolve(name);
                if (!name.isEmpty() && "file".equals(location.getScheme())) {
                    addWithManifest(Path.of(location), all);
                }
            }
        } catch (ZipException | IllegalArgumentException ignored) {
            // The JVM passes over an entry that is no jar, and a name that is no URL.
        }
    }

    private static boolean isProduct(Path jar) {
        return jar.endsWith("scheduler.jar");
    }

    private static void copy(Path from, Path to) throws IOException {
        Files.walkFileTree(from, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes unused) throws IOException {
                // With `.` on the class path, the copy lies in what is copied.
                if (String.valueOf(directory.getFileName()).startsWith(FarmWorkspace.PREFIX)) {
                    return FileVisitResult.SKIP_SUBTREE;
                }
                Files.createDirectory(to.resolve(from.relativize(directory)));
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                if (attributes.isRegularFile()) {
                    Files.copy(file, to.resolve(from.relativize(file)));
                }
                return FileVisitResult.CONTINUE;
            }
        });
    }

    private static Optional<Path> file(URL url) {
        try {
            return url.getProtocol().equals("file") ? Optional.of(Path.of(url.toURI())) : Optional.empty();
        } catch (URISyntaxException | IllegalArgumentException unescaped) {
            return Optional.of(Path.of(url.getPath()));
        }
    }
}
