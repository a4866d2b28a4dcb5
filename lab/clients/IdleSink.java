import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** A sink that drops what it is given. A record that its converter refuses fails the task. */
public class IdleSink extends SinkConnector {
    @Override public String version() { return "1"; }
    @Override public void start(Map<String, String> config) {}
    @Override public void stop() {}
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public Class<Task> taskClass() { return Task.class; }
    @Override public List<Map<String, String>> taskConfigs(int tasks) { return Collections.nCopies(tasks, Map.of()); }

    public static class Task extends SinkTask {
        @Override public String version() { return "1"; }
        @Override public void start(Map<String, String> config) {}
        @Override public void put(Collection<SinkRecord> records) {}
        @Override public void stop() {}
    }
}
