import java.io.*;
import java.util.*;

/** Holds three files open, and so takes the lowest free descriptors, until the first is removed. */
public class OwnFiles {
    public static void main(String[] arguments) throws Exception {
        List<OutputStream> files = new ArrayList<>();
        for (int i = 0; i < 3; i++)
            files.add(new FileOutputStream("own-" + i));
        while (new File("own-0").exists())
            Thread.sleep(10);
        for (OutputStream file : files)
            file.close();
    }
}
