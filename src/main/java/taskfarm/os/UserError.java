package taskfarm.os;

/** A user's mistake, as one raw message of the form {@code place: what is wrong; what to do}. Exit status 2. */
public final class UserError extends RuntimeException {
    private static final long serialVersionUID = 1;

    public UserError(String message) {
        super(message, null, false, false);
    }

    /** The same mistake, with its place in front. */
    public UserError at(String place) {
        return new UserError(place + ": " + getMessage());
    }
}
