package taskfarm.workflow.remote;

import java.util.List;
import java.util.Map;
import taskfarm.batch.ExternalCommand;
import taskfarm.batch.RemoteFolder;
import taskfarm.os.FarmError;

/** A new folder on a remote host that only its user can enter, for one run. All text is raw. */
public final class RemoteScratch {
    private final RemoteFolder home;
    private final String parent;
    private final String name;

    private RemoteScratch(RemoteFolder parent, String name) {
        this.home = new RemoteFolder(parent.host(), ".", parent.environment());
        this.parent = parent.directory();
        this.name = name;
    }

    /** Fails where the name is taken, so that {@link #remove} never meets anyone else's files. */
    public static RemoteScratch make(String parentAddress, String name, Map<String, String> environment) {
        RemoteScratch scratch = new RemoteScratch(RemoteFolder.of(parentAddress, environment), name);
        scratch.run("mkdir -p -- \"$0\" && mkdir -m 700 -- \"$0/$1\"", "make");
        return scratch;
    }

    public String address() {
        return home.host() + ":" + parent + "/" + name;
    }

    public void remove() {
        run("rm -rf -- \"$0/${1:?}\"", "remove");
    }

    private void run(String script, String verb) {
        ExternalCommand.Result result = home.run(List.of(), List.of("sh", "-c", script, parent, name), "");
        if (!result.succeeded()) {
            throw new FarmError(
                    address() + ": can't " + verb + " it (" + result.complaint() + "); check its permissions");
        }
    }
}
