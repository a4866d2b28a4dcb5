import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;

/** What the two JVM members share. Their arguments are BROKERS NAME [KEY=VALUE...]. */
final class Members {
    static Map<String, Object> config(String[] args) {
        Map<String, Object> config = new HashMap<>(Map.of(
            "bootstrap.servers", args[0],
            "group.id", args[1],
            "auto.offset.reset", "earliest",
            "key.deserializer", StringDeserializer.class,
            "value.deserializer", StringDeserializer.class));
        for (String property : Arrays.copyOfRange(args, 2, args.length)) {
            String[] pair = property.split("=", 2);
            config.put(pair[0], pair[1]);
        }
        return config;
    }

    /** A record's value is its cost in milliseconds. Any other value is an error that quotes it. */
    static void handle(ConsumerRecord<String, String> record) {
        try {
            Thread.sleep(Long.parseLong(record.value()));
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        System.out.println(record.partition() + " " + record.offset());
    }
}
