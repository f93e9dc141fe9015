package taskfarm.input;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.function.ObjIntConsumer;
import taskfarm.os.FarmError;
import taskfarm.os.PathNames;
import taskfarm.os.Raw;
import taskfarm.os.UserError;

/** A file of lines that the user named, or {@code -} for stdin. */
public record InputFile(String launchDirectory, String name) {

    public ReadPosition read(ObjIntConsumer<String> lines) {
        try (InputStream in = open()) {
            return new Lines(name, lines).read(in);
        } catch (NoSuchFileException missing) {
            throw new UserError(name + ": no such file" + (name.startsWith("/") ? "" : " in " + launchDirectory)
                    + "; check its name");
        } catch (IOException e) {
            throw new UserError(
                    name + ": can't read it (" + FarmError.reason(e) + "); name a text file that you may read");
        }
    }

    private InputStream open() throws IOException {
        return name.equals("-")
                ? new FileInputStream(FileDescriptor.in)
                : Files.newInputStream(Raw.path(PathNames.resolve(launchDirectory, name)));
    }
}
