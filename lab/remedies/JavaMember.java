import java.util.List;

/** Runs the Java snippet. */
public class JavaMember {
    public static void main(String[] args) throws Exception {
        new PausingLoop<String, String>(Members.config(args), Members::handle).run(List.of(args[1]));
    }
}
