package taskfarm.workflow.map;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import taskfarm.os.Raw;

/**
 * A regular file of a template, of any size.
 *
 * @param names what stands in braces in it; none in a binary file, which is one that holds a NUL
 */
record TemplateFile(Path path, String digest, Set<String> names) {
    static final int BLOCK = 64 << 10;

    /** Only names that {@code wanted} accepts are kept: a data file may hold millions. */
    static TemplateFile scan(Path path, Predicate<String> wanted) throws IOException {
        Digest digest = new Digest();
        Set<String> names = new HashSet<>();
        boolean binary = false;
        try (Pieces pieces = new Pieces(path)) {
            for (String piece = pieces.next(); !piece.isEmpty(); piece = pieces.next()) {
                digest.part(piece);
                binary |= piece.indexOf('\0') >= 0;
                if (!binary) {
                    Braces.names(piece, name -> {
                        if (wanted.test(name)) {
                            names.add(name);
                        }
                    });
                }
            }
        }
        return new TemplateFile(path, digest.hex(), binary ? Set.of() : names);
    }

    void copy(Path target, Map<String, String> values) throws IOException {
        if (names.stream().noneMatch(values::containsKey)) {
            Files.copy(path, target);
            return;
        }
        try (Pieces pieces = new Pieces(path);
                Writer out = Files.newBufferedWriter(target, ISO_8859_1)) {
            for (String piece = pieces.next(); !piece.isEmpty(); piece = pieces.next()) {
                out.write(Braces.fill(piece, values));
            }
        }
    }

    /** The file in raw pieces, none of which ends inside a name's braces or between a dollar sign and its brace. */
    private static final class Pieces implements AutoCloseable {
        private final InputStream in;
        private String held = "";

        Pieces(Path path) throws IOException {
            in = Files.newInputStream(path);
        }

        /** Empty at the end. */
        String next() throws IOException {
            byte[] block = in.readNBytes(BLOCK);
            String text = held + Raw.of(block);
            int end = text.length();
            if (block.length == BLOCK) {
                int brace = text.lastIndexOf('{');
                end = brace >= end - Braces.LONGEST ? brace : end;
                end -= text.charAt(end - 1) == '$' ? 1 : 0;
            }
            held = text.substring(end);
            return text.substring(0, end);
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
