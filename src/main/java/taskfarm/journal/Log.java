package taskfarm.journal;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import taskfarm.os.Raw;

/** One stream of an attempt's output, in a file of its own or in a pack. */
public interface Log {
    /** The absolute name of the file that holds it. */
    String file();

    /** Shows it as it is now. */
    Reader open() throws IOException;

    /** Reads it from its start. */
    default InputStream stream() throws IOException {
        Reader reader = open();
        return Channels.newInputStream(new ReadableByteChannel() {
            private long position;

            @Override
            public int read(ByteBuffer into) throws IOException {
                int size = reader.read(into, position);
                position += Math.max(0, size);
                return size > 0 ? size : -1;
            }

            @Override
            public boolean isOpen() {
                return true;
            }

            @Override
            public void close() throws IOException {
                reader.close();
            }
        });
    }

    default boolean isPacked() {
        return false;
    }

    static Log inFile(String file) {
        return new InFile(file);
    }

    /** The bytes of a log. */
    interface Reader extends Closeable {
        long size() throws IOException;

        /** As {@link FileChannel#read(ByteBuffer, long)}. */
        int read(ByteBuffer into, long position) throws IOException;
    }

    /** A log that is a whole file. */
    record InFile(String file) implements Log {
        @Override
        public Reader open() throws IOException {
            // A named pipe in a log's place would never answer.
            if (!Files.readAttributes(Raw.path(file), BasicFileAttributes.class).isRegularFile()) {
                throw new IOException("it is not a regular file");
            }
            FileChannel channel = FileChannel.open(Raw.path(file));
            return new Reader() {
                @Override
                public long size() throws IOException {
                    return channel.size();
                }

                @Override
                public int read(ByteBuffer into, long position) throws IOException {
                    return channel.read(into, position);
                }

                @Override
                public void close() throws IOException {
                    channel.close();
                }
            };
        }
    }
}
