"""Invented articles, in the formats that are read."""

import io
import tarfile


def jats(number, title="A title", abstract="", body="", keywords=(), meta=None):
    ids = f'<article-id pub-id-type="pmc">{number}</article-id>' if meta is None else meta
    return (
        '<!DOCTYPE article PUBLIC "-//NLM//DTD JATS v1.0//EN" "JATS-archivearticle1.dtd">'
        f"<article><front><article-meta>{ids}"
        f"<title-group><article-title>{title}</article-title></title-group>"
        f"<abstract><p>{abstract}</p></abstract>"
        f"<kwd-group>{''.join(f'<kwd>{word}</kwd>' for word in keywords)}</kwd-group>"
        f"</article-meta></front><body><p>{body}</p></body></article>"
    )


def pubmed(pmid, title="A title", pmc=None, revised=2020):
    own = f'<ArticleId IdType="pmc">PMC{pmc}</ArticleId>' if pmc else ""
    return f"""<PubmedArticle><MedlineCitation><PMID Version="1">{pmid}</PMID>
    <DateRevised><Year>{revised}</Year><Month>02</Month><Day>03</Day></DateRevised>
    <Article><Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate>
    </JournalIssue><Title>Gut</Title></Journal><ArticleTitle>{title}</ArticleTitle>
    <Abstract><AbstractText Label="AIM">Of <i>H. pylori</i>.</AbstractText>
    <AbstractText Label="RESULTS">It healed.</AbstractText></Abstract></Article>
    <MeshHeadingList><MeshHeading><DescriptorName>Peptic Ulcer</DescriptorName></MeshHeading>
    </MeshHeadingList><KeywordList><Keyword>eradication</Keyword></KeywordList></MedlineCitation>
    <PubmedData><ArticleIdList>{own}</ArticleIdList><ReferenceList><Reference><ArticleIdList>
    <ArticleId IdType="pmc">PMC999</ArticleId></ArticleIdList></Reference></ReferenceList>
    </PubmedData></PubmedArticle>"""


def pubmed_set(*records):
    return f"<?xml version='1.0'?>\n<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>"


def package(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"pmc-00/00/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return path
