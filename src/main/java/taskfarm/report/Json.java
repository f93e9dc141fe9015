package taskfarm.report;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import java.io.IOException;
import java.io.OutputStream;
import taskfarm.os.Raw;

/** JSON in pure ASCII. Output that an error cut short is left unclosed, so that no reader takes it for the whole. */
final class Json {
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .disable(StreamWriteFeature.AUTO_CLOSE_CONTENT)
            .build();

    private Json() {}

    static JsonGenerator oneLine(OutputStream out) throws IOException {
        return FACTORY.createGenerator(out);
    }

    static JsonGenerator rowsOnLines(OutputStream out) throws IOException {
        Separators tight = Separators.createDefaultInstance()
                .withObjectFieldValueSpacing(Separators.Spacing.NONE)
                .withArrayEmptySeparator("");
        return oneLine(out)
                .setPrettyPrinter(new DefaultPrettyPrinter(tight)
                        .withObjectIndenter(DefaultPrettyPrinter.NopIndenter.instance)
                        .withArrayIndenter(new DefaultIndenter("", "\n")));
    }

    static void field(JsonGenerator json, String key, Cell cell) throws IOException {
        json.writeFieldName(key);
        switch (cell.kind()) {
            case TEXT -> json.writeString(Raw.toText(cell.content()));
            case NUMBER -> json.writeNumber(cell.content());
            case UNKNOWN -> json.writeNull();
        }
    }
}
