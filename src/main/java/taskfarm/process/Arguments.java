package taskfarm.process;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The argument and environment vectors of a process. What it inherits is laid out once, not for each job. */
final class Arguments implements AutoCloseable {
    private final List<String> inherited;
    private final NativeBlock inheritedText;
    private final NativeBlock text = new NativeBlock(1024);
    private final NativeBlock vectors = new NativeBlock(1024);
    private List<String> replacedNames = List.of();
    private int inheritedCount = -1;
    private long argv;

    Arguments(List<String> inherited) {
        this.inherited = inherited;
        inheritedText = new NativeBlock(length(inherited) + 1);
        int offset = 0;
        for (String entry : inherited) {
            offset = inheritedText.put(offset, entry);
        }
    }

    void set(List<String> words, List<String> variables) {
        text.reserve(length(words) + length(variables));
        boolean moved = vectors.reserve(Long.BYTES * (inherited.size() + variables.size() + words.size() + 2));
        if (moved || inheritedCount < 0 || !hasSameNames(variables)) {
            inheritAllBut(variables);
        }
        int offset = putVector(inheritedCount, variables, 0);
        int slot = inheritedCount + variables.size() + 1;
        putVector(slot, words, offset);
        argv = vectors.address() + (long) Long.BYTES * slot;
    }

    long program() {
        return vectors.bytes().getLong((int) (argv - vectors.address()));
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

    private int putVector(int firstSlot, List<String> words, int firstOffset) {
        int offset = firstOffset;
        for (int i = 0; i < words.size(); i++) {
            vectors.bytes().putLong(Long.BYTES * (firstSlot + i), text.address() + offset);
            offset = text.put(offset, words.get(i));
        }
        vectors.bytes().putLong(Long.BYTES * (firstSlot + words.size()), 0);
        return offset;
    }

    private boolean hasSameNames(List<String> variables) {
        boolean same = variables.size() == replacedNames.size();
        for (int i = 0; same && i < variables.size(); i++) {
            same = variables.get(i).startsWith(replacedNames.get(i));
        }
        return same;
    }

    private void inheritAllBut(List<String> variables) {
        replacedNames = new ArrayList<>();
        for (String variable : variables) {
            replacedNames.add(nameAndSign(variable));
        }
        Set<String> replaced = new HashSet<>(replacedNames);
        inheritedCount = 0;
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

    private static int length(List<String> words) {
        int length = 0;
        for (int i = 0; i < words.size(); i++) {
            length += words.get(i).length() + 1;
        }
        return length;
    }
}
