import figtree.application.FigTreeNexusImporter;
import java.io.FileReader;
import java.util.Arrays;
import jebl.evolution.distances.DistanceMatrix;
import jebl.evolution.graphs.Node;
import jebl.evolution.trees.Tree;

/** Opens files with FigTree's importer, and prints what it found, an item on each line. */
public class OpenInFigTree {
    public static void main(String[] arguments) throws Exception {
        for (String name : new String[] {"tree.nex", "dated.nex"}) {
            Tree tree = new FigTreeNexusImporter(new FileReader(name)).importNextTree();
            tree.getTaxa().forEach(taxon -> System.out.println(name + "\t" + taxon.getName()));
            for (Node node : tree.getNodes()) {
                if (node.getAttribute("support") instanceof Number support) {
                    System.out.println("support\t" + support);
                }
                if (node.getAttribute("height_95%_HPD") instanceof Object[] interval) {
                    System.out.println("interval\t" + Arrays.toString(interval));
                }
            }
        }
        FigTreeNexusImporter importer = new FigTreeNexusImporter(new FileReader("distances.nex"));
        DistanceMatrix square = importer.importDistanceMatrices().get(0);
        System.out.println("distances\t" + Arrays.deepToString(square.getDistances()));
    }
}
