import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;

/** Runs the Spring snippet, without Boot. */
@Configuration(proxyBeanMethods = false)
@EnableKafka
public class SpringMember {
    @Bean
    Consumer<ConsumerRecord<String, String>> handler() {
        return Members::handle;
    }

    public static void main(String[] args) {
        System.setProperty("app.topic", args[1]);
        var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
        factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(Members.config(args)));

        var context = new AnnotationConfigApplicationContext();
        context.registerBean("kafkaListenerContainerFactory", ConcurrentKafkaListenerContainerFactory.class, () -> factory);
        context.register(SpringMember.class, PausingListener.class);
        context.registerShutdownHook();
        context.refresh();
    }
}
