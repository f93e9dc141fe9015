package taskfarm.batch;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** SLURM's two compressed lists. Either is empty where it can't be read. */
final class SlurmLists {
    private static final int MAX_HOSTS = 1_000_000;

    private SlurmLists() {}

    /** Expands the likes of {@code a[08-10,12],r[1-2]n[1-4]-ib,login}. */
    static List<String> hosts(String list) {
        List<String> hosts = new ArrayList<>();
        int start = 0;
        boolean inBrackets = false;
        for (int i = 0; i <= list.length(); i++) {
            char c = i < list.length() ? list.charAt(i) : ',';
            inBrackets = c == '[' || (inBrackets && c != ']');
            if (c == ',' && !inBrackets) {
                if (!expand("", list.substring(start, i), hosts)) {
                    return List.of();
                }
                start = i + 1;
            }
        }
        return inBrackets ? List.of() : hosts;
    }

    private static boolean expand(String done, String rest, List<String> hosts) {
        int open = rest.indexOf('[');
        int close = rest.indexOf(']');
        if (open < 0 || close < open) {
            hosts.add(done + rest);
            return open < 0 && close < 0 && !(done + rest).isEmpty() && hosts.size() <= MAX_HOSTS;
        }
        for (String range : rest.substring(open + 1, close).split(",", -1)) {
            int dash = range.indexOf('-');
            String from = dash < 0 ? range : range.substring(0, dash);
            int first = BatchVariables.number(from);
            int last = BatchVariables.number(range.substring(dash + 1));
            if (first < 0 || last < first) {
                return false;
            }
            for (int number = first; number <= last; number++) {
                String digits = Integer.toString(number);
                String padded = "0".repeat(Math.max(0, from.length() - digits.length())) + digits;
                if (!expand(done + rest.substring(0, open) + padded, rest.substring(close + 1), hosts)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Expands the likes of {@code 4,1(x2)}. */
    static List<Integer> counts(String list) {
        List<Integer> counts = new ArrayList<>();
        for (String item : list.split(",", -1)) {
            int open = item.endsWith(")") ? item.indexOf("(x") : -1;
            int count = BatchVariables.number(open < 0 ? item : item.substring(0, open));
            int times = open < 0 ? 1 : BatchVariables.number(item.substring(open + 2, item.length() - 1));
            if (count < 1 || times < 1 || counts.size() + times > MAX_HOSTS) {
                return List.of();
            }
            counts.addAll(Collections.nCopies(times, count));
        }
        return counts;
    }
}
