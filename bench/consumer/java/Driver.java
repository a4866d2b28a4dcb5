import io.confluent.parallelconsumer.PCRetriableException;
import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** One Parallel Consumer member. It takes the arguments and prints the lines described in member.go. */
public class Driver {
    final Map<String, String> args;
    final long records, millis;
    final boolean ledger;
    final AtomicLong began = new AtomicLong(), cold = new AtomicLong(), hot = new AtomicLong();
    final CountDownLatch done = new CountDownLatch(1);
    volatile String result;

    Driver(Map<String, String> args, long records) {
        this.args = args;
        this.records = records;
        millis = Long.parseLong(args.get("millis"));
        ledger = records == 0;
    }

    public static void main(String[] pairs) throws Exception {
        Map<String, String> args = new HashMap<>();
        for (String pair : pairs) {
            String[] parts = pair.substring(1).split("=", 2);
            args.put(parts[0], parts[1]);
        }
        long records = Long.parseLong(args.get("records"));
        if (records > 0) { // let the JIT compile everything before the measured run
            Driver warmUp = new Driver(args, records / 3);
            var processor = warmUp.start(args.get("group") + "-warm-up");
            warmUp.done.await();
            processor.closeDontDrainFirst();
        }
        System.out.println("start");
        Driver run = new Driver(args, records);
        var processor = run.start(args.get("group"));
        Thread reporter = new Thread(() -> {
            try {
                run.done.await();
                System.out.println(run.result);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        reporter.setDaemon(true);
        reporter.start();
        System.in.readAllBytes();
        processor.closeDontDrainFirst(); // waits for running handlers, and commits
        System.exit(0);
    }

    ParallelStreamProcessor<String, byte[]> start(String group) {
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", args.get("brokers"), "group.id", group,
            "enable.auto.commit", "false", "auto.offset.reset", "earliest",
            "max.poll.records", args.get("poll"));
        var processor = ParallelStreamProcessor.createEosStreamProcessor(ParallelConsumerOptions.<String, byte[]>builder()
            .consumer(new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer()))
            .ordering(ParallelConsumerOptions.ProcessingOrder.KEY)
            .maxConcurrency(Integer.parseInt(args.get("concurrency")))
            .messageBufferSize(Integer.parseInt(args.get("buffer")))
            .commitInterval(Duration.ofSeconds(Long.parseLong(args.get("commit"))))
            .build());
        processor.subscribe(List.of(args.get("topic")));
        processor.poll(context -> handle(context.getSingleConsumerRecord()));
        return processor;
    }

    void handle(ConsumerRecord<String, byte[]> record) {
        if (began.get() == 0) {
            began.compareAndSet(0, System.nanoTime());
        }
        if (record.key().equals("stuck")) {
            throw new PCRetriableException("this record always fails");
        }
        if (millis > 0) {
            try {
                Thread.sleep(millis);
            } catch (InterruptedException e) {
                throw new PCRetriableException("interrupted");
            }
        }
        if (ledger) {
            System.out.println("finished " + record.partition() + " " + record.offset());
        } else if (record.key().equals("hot")) {
            hot.incrementAndGet();
        } else if (cold.incrementAndGet() == records) {
            result = "done " + (System.nanoTime() - began.get()) + " " + hot.get();
            done.countDown();
        }
    }
}
