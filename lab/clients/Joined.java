import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;

/**
 * Ends once each group has so many members: Joined BOOTSTRAP [group=members ...].
 * Standard output gets each group's name as it fills.
 *
 * This is Java because librdkafka's admin client aborts its process if a
 * coordinator's connection drops just before a request.
 */
public class Joined {
    public static void main(String[] args) throws InterruptedException {
        Map<String, Integer> waiting = new TreeMap<>();
        for (int i = 1; i < args.length; i++) {
            String[] pair = args[i].split("=", 2);
            waiting.put(pair[0], Integer.parseInt(pair[1]));
        }
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", args[0]))) {
            while (!waiting.isEmpty()) {
                Thread.sleep(1000);
                for (var reply : admin.describeConsumerGroups(waiting.keySet()).describedGroups().entrySet()) {
                    try {
                        if (waiting.remove(reply.getKey(), reply.getValue().get().members().size())) System.out.println(reply.getKey());
                    } catch (ExecutionException e) {
                        // The group does not exist yet, or its coordinator is not ready.
                    }
                }
            }
        }
    }
}
