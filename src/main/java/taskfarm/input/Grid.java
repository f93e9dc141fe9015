package taskfarm.input;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import taskfarm.os.UserError;

/** Every combination of the values of {@code --over KEY=VALUES}; the last key varies fastest. */
public final class Grid extends AbstractList<List<String>> {
    private final List<List<String>> axes;
    private final int size;

    private Grid(List<List<String>> axes, int size) {
        this.axes = axes;
        this.size = size;
    }

    /** Takes the raw word of each {@code --over}. */
    public static Parameters of(List<String> options) {
        try {
            List<String> keys = options.stream().map(Grid::key).toList();
            Parameters.checkKeys(keys);
            List<List<List<String>>> items = options.stream().map(Grid::items).toList();
            int size = count(items);
            List<List<String>> axes = new ArrayList<>();
            for (int i = 0; i < keys.size(); i++) {
                axes.add(joined(keys.get(i), items.get(i)));
            }
            return new Parameters(keys, new Grid(axes, size));
        } catch (UserError mistake) {
            throw mistake.at("--over");
        }
    }

    @Override
    public List<String> get(int index) {
        String[] row = new String[axes.size()];
        int rest = index;
        for (int i = row.length - 1; i >= 0; i--) {
            List<String> axis = axes.get(i);
            row[i] = axis.get(rest % axis.size());
            rest /= axis.size();
        }
        return List.of(row);
    }

    @Override
    public int size() {
        return size;
    }

    private static String key(String option) {
        int equals = option.indexOf('=');
        if (equals <= 0) {
            throw new UserError("`" + option + "` has no key; write KEY=VALUES, such as T=280,300 or n=1..5");
        }
        return option.substring(0, equals);
    }

    private static List<List<String>> items(String option) {
        List<List<String>> items = new ArrayList<>();
        for (String item : option.substring(option.indexOf('=') + 1).split(",", -1)) {
            if (item.isEmpty()) {
                throw new UserError("`" + option + "` has an empty value; look for a spare comma or an unset variable,"
                        + " or give the values in a --table if it is meant");
            }
            items.add(Range.isMeant(item) ? Range.of(item) : List.of(item));
        }
        return items;
    }

    /** Before any range is spelled out. */
    private static int count(List<List<List<String>>> axes) {
        long count = 1;
        for (List<List<String>> items : axes) {
            count *= Math.min(items.stream().mapToLong(List::size).sum(), Integer.MAX_VALUE);
            if (count > JobFile.MAX_JOBS) {
                throw Parameters.tooMany();
            }
        }
        return (int) count;
    }

    private static List<String> joined(String key, List<List<String>> items) {
        if (items.size() == 1) {
            return items.get(0);
        }
        List<String> values = items.stream().flatMap(List::stream).toList();
        Set<String> seen = new HashSet<>();
        for (String value : values) {
            if (!seen.add(value)) {
                throw new UserError(key + " has the value `" + value + "` twice; keep one, and to repeat a job add a"
                        + " key such as --over replica=1..3");
            }
        }
        return values;
    }
}
