# Estimates pi from random points in a square.
BEGIN {
    srand(ARGV[2])
    for (i = 0; i < ARGV[1]; i++) {
        inside += rand() ^ 2 + rand() ^ 2 < 1
    }
    printf "pi = %.5f\n", 4 * inside / ARGV[1]
}
