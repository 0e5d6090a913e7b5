import beast.base.evolution.alignment.Alignment;
import beast.base.evolution.likelihood.TreeLikelihood;
import beast.base.evolution.sitemodel.SiteModel;
import beast.base.evolution.substitutionmodel.Frequencies;
import beast.base.evolution.substitutionmodel.GeneralSubstitutionModel;
import beast.base.evolution.tree.Tree;
import beast.base.parser.NexusParser;
import beast.pkgmgmt.BEASTClassLoader;
import java.io.File;

/** Opens files with the parser of BEAUti, and prints what it found. The first argument is version.xml. */
public class OpenInBeast {
    static NexusParser open(String name) throws Exception {
        NexusParser parser = new NexusParser();
        parser.parseFile(new File(name));
        return parser;
    }

    public static void main(String[] arguments) throws Exception {
        BEASTClassLoader.addServices(arguments[0]);
        for (String name : new String[] {"tree.nex", "dated.nex", "start.nex"}) {
            System.out.println(name + "\t" + String.join(" ", open(name).trees.get(0).getTaxaNames()));
        }
        System.out.println("matrix.nex\t" + String.join(" ", open("matrix.nex").m_alignment.getTaxaNames()));
        NexusParser data = open("beast.nex");
        System.out.println("beast.nex\t" + String.join(" ", data.m_alignment.getTaxaNames()));

        Tree tree = open("dated.nex").trees.get(0);
        Frequencies even = new Frequencies();
        even.initByName("frequencies", "0.5 0.5");
        GeneralSubstitutionModel model = new GeneralSubstitutionModel();
        model.initByName("rates", "1.0 1.0", "frequencies", even);
        SiteModel sites = new SiteModel();
        sites.initByName("substModel", model);
        for (Alignment concept : data.filteredAlignments) {
            concept.initByName("ascertained", true, "excludefrom", 0, "excludeto", 1);
            TreeLikelihood likelihood = new TreeLikelihood();
            likelihood.initByName("data", concept, "tree", tree, "siteModel", sites);
            System.out.println(concept.getID() + "\t" + likelihood.calculateLogP());
        }
    }
}
