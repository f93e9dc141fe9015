package taskfarm.workflow.map;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * One raw value for each key of a map.
 *
 * @param namingKeys those that are in its directory's name
 */
record Combination(Map<String, String> values, List<String> namingKeys) {
    /** File systems take 255 bytes, and eCryptfs 143; a directory that is set aside gets a suffix. */
    private static final int LONGEST_NAME = 128;

    private static final int DIGEST_DIGITS = 32;
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    /** Sorted by key, so that the order in which they were given leaves no trace. */
    static Combination of(List<String> keys, List<String> row, List<String> namingKeys) {
        Map<String, String> values = new TreeMap<>();
        for (int i = 0; i < keys.size(); i++) {
            values.put(keys.get(i), row.get(i));
        }
        return new Combination(values, namingKeys);
    }

    /**
     * Such as {@code T=300,file=a%2Fb}. It always holds {@code =} or {@code ~}, so it is neither {@code ..} nor one of
     * the map's own files. Stored maps depend on it.
     */
    String directory() {
        StringJoiner pairs = new StringJoiner(",");
        values.forEach((key, value) -> {
            if (namingKeys.contains(key)) {
                pairs.add(escaped(key) + "=" + escaped(value));
            }
        });
        String name = pairs.toString();
        return name.length() <= LONGEST_NAME
                ? name
                : name.substring(0, LONGEST_NAME - DIGEST_DIGITS - 1) + "~"
                        + new Digest().field(name).hex().substring(0, DIGEST_DIGITS);
    }

    static String escaped(String text) {
        StringBuilder escaped = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < 0x80 && (Character.isLetterOrDigit(c) || "._+-".indexOf(c) >= 0)) {
                escaped.append(c);
            } else {
                escaped.append('%').append(HEX.toHexDigits((byte) c));
            }
        }
        return escaped.toString();
    }
}
