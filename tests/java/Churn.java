/** Loads, runs and drops classes. The thread takes the name of the class that it runs. Usage: Churn CLASSES ROUNDS */
public class Churn {
    static int next;

    static void step(ClassEditor editor, int rounds) throws Exception {
        String name = "C" + next++;
        Runnable work = ClassEditor.instantiate(editor.rename("Template", name).bytes());
        editor.rename(name, "Template");
        Thread.currentThread().setName(name);
        for (int i = 0; i < rounds; i++)
            work.run();
        Thread.currentThread().setName("churn");
        if (next % 100 == 0)
            System.gc();
    }

    public static void main(String[] arguments) throws Exception {
        ClassEditor editor = new ClassEditor("Template");
        Thread thread = new Thread(() -> {
            try {
                while (next < Integer.parseInt(arguments[0]))
                    step(editor, Integer.parseInt(arguments[1]));
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        thread.start();
        thread.join();
        System.out.println("loaded " + next);
    }
}
