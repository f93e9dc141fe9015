package taskfarm.job;

/**
 * Where an attempt's output lies under {@code --pack-logs}.
 *
 * @param pack the number of its agent's pack, among those of its master
 * @param lastChunk the offset of its last chunk, which leads to the others; 0 where it wrote nothing
 */
public record PackedLog(int pack, long lastChunk) {}
