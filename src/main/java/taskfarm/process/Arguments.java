package taskfarm.process;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The argument and environment vectors of a process. What it inherits is laid out once, not for each job. */
final class Arguments implements AutoCloseable {
    private final List<String> inherited;
    private final long[] kept;
    private final NativeBlock inheritedText = new NativeBlock(1);
    private final NativeBlock text = new NativeBlock(1024);
    private final NativeBlock vectors = new NativeBlock(1024);
    private String[] replacedNames = {};
    private int inheritedCount = -1;
    private long program;
    private long argv;

    /** @param kept the addresses of further entries of the environment, which the caller keeps up to date */
    Arguments(List<String> inherited, long... kept) {
        this.inherited = inherited;
        this.kept = kept;
        inheritedText.holding(String.join("\0", inherited));
    }

    /** One copy for the text and one for the addresses: this runs between two jobs, at first in the interpreter. */
    void set(List<String> words, List<String> variables) {
        String[] entries = variables.toArray(new String[variables.size() + 1 + words.size()]);
        int firstWord = variables.size() + 1;
        for (int i = firstWord; i < entries.length; i++) {
            entries[i] = words.get(i - firstWord);
        }
        long[] addresses = text.holdingAll(entries);
        boolean moved = vectors.reserve(Long.BYTES * (kept.length + inherited.size() + addresses.length));
        if (moved || inheritedCount < 0 || !hasSameNames(entries, firstWord - 1)) {
            inheritAllBut(variables);
        }
        vectors.putLongs(inheritedCount, addresses);
        program = addresses[firstWord];
        argv = vectors.address() + (long) Long.BYTES * (inheritedCount + firstWord);
    }

    long program() {
        return program;
    }

    long argv() {
        return argv;
    }

    long environment() {
        return vectors.address();
    }

    @Override
    public void close() {
        inheritedText.close();
        text.close();
        vectors.close();
    }

    private boolean hasSameNames(String[] variables, int count) {
        boolean same = count == replacedNames.length;
        for (int i = 0; same && i < count; i++) {
            same = variables[i].startsWith(replacedNames[i]);
        }
        return same;
    }

    private void inheritAllBut(List<String> variables) {
        List<String> names = new ArrayList<>();
        for (String variable : variables) {
            names.add(nameAndSign(variable));
        }
        replacedNames = names.toArray(new String[0]);
        Set<String> replaced = new HashSet<>(names);
        vectors.putLongs(0, kept);
        inheritedCount = kept.length;
        long address = inheritedText.address();
        for (String entry : inherited) {
            if (!replaced.contains(nameAndSign(entry))) {
                vectors.bytes().putLong(Long.BYTES * inheritedCount++, address);
            }
            address += entry.length() + 1;
        }
    }

    private static String nameAndSign(String entry) {
        return entry.substring(0, entry.indexOf('=') + 1);
    }
}
