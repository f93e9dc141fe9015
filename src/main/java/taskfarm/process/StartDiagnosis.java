package taskfarm.process;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.StringTokenizer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;

/** Says why a program can't start on this host and what to do, by reading it as the kernel would. Runs nothing. */
public final class StartDiagnosis {
    private static final int HEAD_BYTES = 8192;
    private static final int NESTED_INTERPRETERS = 4;
    private static final String ELF = "\u007fELF";
    private static final String BOM_AND_SHEBANG = "\u00ef\u00bb\u00bf#!";
    private static final int ELF_HEADER_BYTES = 64;
    private static final int PT_INTERP = 3;

    private StartDiagnosis() {}

    /** One raw line for the program with this absolute raw name; empty where nothing is seen to be wrong. */
    public static Optional<String> of(String path) {
        return of(path, NESTED_INTERPRETERS);
    }

    /** The NAME of a script's {@code #!/usr/bin/env NAME}, which only the job's PATH can find. */
    public static Optional<String> interpreterOnPath(String path) {
        Matcher line = Pattern.compile("#![ \t]*/(?:usr/)?bin/env[ \t]+(\\w[\\w.+-]*)[ \t]*")
                .matcher(firstLine(head(path)));
        return line.matches() ? Optional.of(line.group(1)) : Optional.empty();
    }

    /** Whether {@code /bin/sh} should be given a file that the kernel refused. */
    static boolean isPlainScript(String path) {
        String head = head(path);
        return !head.startsWith(ELF)
                && !head.startsWith("#!")
                && !head.startsWith(BOM_AND_SHEBANG)
                && !isEmpty(path)
                && firstLine(head).indexOf(0) < 0;
    }

    /** The fault in a program's {@code #!} line, which with {@code #!/usr/bin/env} shows only as exit 127. */
    static Optional<String> ofLineEnd(String path) {
        String line = firstLine(head(path));
        return line.startsWith("#!") && line.endsWith("\r")
                ? Optional.of(path + " has Windows line ends (CRLF) after #!; convert it with dos2unix")
                : Optional.empty();
    }

    private static Optional<String> of(String path, int depth) {
        Path file = Raw.path(path);
        if (Files.isDirectory(file)) {
            return Optional.of(path + " is a directory; name the program in it");
        }
        if (!Files.exists(file)) {
            return Optional.of(path + " does not exist or is out of reach; check the name, and that this host has it");
        }
        if (!Files.isRegularFile(file) || !Files.isExecutable(file)) {
            return Optional.of(path + " is not executable; run chmod +x on it, or move it off a noexec file system");
        }
        String head = head(path);
        if (head.startsWith("#!")) {
            return ofLineEnd(path).or(() -> ofInterpreter(path, firstLine(head), depth));
        }
        if (head.startsWith(ELF)) {
            return ofBinary(path, head);
        }
        if (head.startsWith(BOM_AND_SHEBANG)) {
            return Optional.of(path + " has a byte order mark before #!; convert it with dos2unix");
        }
        if (isEmpty(path)) {
            return Optional.of(path + " is empty; build or copy it again");
        }
        return isPlainScript(path)
                ? Optional.empty()
                : Optional.of(path + " is neither a Linux program nor a script; build it for Linux");
    }

    private static Optional<String> ofInterpreter(String path, String line, int depth) {
        StringTokenizer words = new StringTokenizer(line.substring(2), " \t\0");
        if (!words.hasMoreTokens()) {
            return Optional.of(path + " names no interpreter after #!; begin it with a line such as #!/bin/bash");
        }
        String interpreter = words.nextToken();
        if (!interpreter.startsWith("/") || !Files.exists(Raw.path(interpreter))) {
            return Optional.of(
                    path + " needs the interpreter " + interpreter + ", which is missing; correct its #! line");
        }
        if (depth == 0) {
            return Optional.of(path + " is a script, too deep in a chain of them; name a binary after #!");
        }
        return of(interpreter, depth - 1).map(fault -> "the interpreter " + fault);
    }

    private static Optional<String> ofBinary(String path, String head) {
        if (head.length() < ELF_HEADER_BYTES) {
            return Optional.of(path + " is cut short; build or copy it again");
        }
        ByteBuffer elf = ByteBuffer.wrap(Raw.bytes(head));
        elf.order(elf.get(5) == 1 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        String machine = machine(elf.getShort(18));
        String here = ThisProcess.architecture();
        if (!machine.equals(here) && !(machine.equals("i386") && here.equals("x86_64"))) {
            return Optional.of(path + " is built for " + machine + ", but this host is " + here + "; build it here");
        }
        String loader = elf.get(4) == 2 ? loader(elf, head) : "";
        return loader.startsWith("/") && !Files.exists(Raw.path(loader))
                ? Optional.of(path + " needs the loader " + loader + ", which is missing; build it on this system")
                : Optional.empty();
    }

    private static String loader(ByteBuffer elf, String head) {
        long entry = elf.getLong(32);
        for (int i = 0; i < elf.getShort(56) && entry >= 0 && entry < head.length() - 16; i++) {
            long start = elf.getLong((int) entry + 8);
            if (elf.getInt((int) entry) == PT_INTERP && start >= 0 && start < head.length()) {
                int end = head.indexOf(0, (int) start);
                return end < 0 ? "" : head.substring((int) start, end);
            }
            entry += elf.getShort(54);
        }
        return "";
    }

    private static String machine(int code) {
        return switch (code) {
            case 3 -> "i386";
            case 21 -> "ppc64";
            case 40 -> "arm";
            case 62 -> "x86_64";
            case 183 -> "aarch64";
            case 243 -> "riscv";
            default -> "ELF machine " + code;
        };
    }

    /** A full disk can leave a program empty. A shell would run that, and every job would succeed. */
    private static boolean isEmpty(String path) {
        try {
            return Files.size(Raw.path(path)) == 0;
        } catch (IOException missing) {
            return false;
        }
    }

    private static String firstLine(String head) {
        int end = head.indexOf('\n');
        return end < 0 ? head : head.substring(0, end);
    }

    private static String head(String path) {
        try (InputStream in = Files.newInputStream(Raw.path(path))) {
            return Raw.of(in.readNBytes(HEAD_BYTES));
        } catch (IOException unreadable) {
            return ""; // a binary may run without being readable
        }
    }
}
