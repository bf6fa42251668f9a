"""What a user would put together instead: sentence-transformers, then scikit-learn.

It stores nothing and orders nothing. Give it a folder of sequence XML, or one phrase to encode.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def cluster_folder(model: SentenceTransformer, folder: Path) -> None:
    from sklearn.cluster import AgglomerativeClustering

    scenarios = {
        file.name: sorted(
            {
                item.attrib["original"].strip().lower()
                for item in ElementTree.parse(file).iter("item")
            }
        )
        for file in sorted(folder.glob("*.xml"))
    }
    texts = sorted({text for steps in scenarios.values() for text in steps})
    vectors = dict(zip(texts, model.encode(texts, batch_size=128), strict=True))
    for name, steps in scenarios.items():
        clustering = AgglomerativeClustering(
            n_clusters=None, metric="cosine", linkage="average", distance_threshold=0.5
        )
        print(name, clustering.fit([vectors[text] for text in steps]).n_clusters_)


if __name__ == "__main__":
    encoder = SentenceTransformer(MODEL, device="cpu")
    if Path(sys.argv[1]).is_dir():
        cluster_folder(encoder, Path(sys.argv[1]))
    else:
        print(encoder.encode([sys.argv[1]]).shape)
